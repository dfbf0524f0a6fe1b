gst_version = '>= 1.22'
gst_dependencies = []
foreach name : ['gstreamer-1.0', 'gstreamer-base-1.0', 'gstreamer-video-1.0']
  gst_dependencies += dependency(name, version: gst_version, include_type: 'system')
endforeach
if have_cuda
  gst_dependencies += [cudart_dep, dependency('gstreamer-cuda-1.0', include_type: 'system')]
endif
analytics_dep = dependency('gstreamer-analytics-1.0', required: false, include_type: 'system')
gst_dep = declare_dependency(
  dependencies: [gst_dependencies, analytics_dep],
  compile_args: [
    '-DGST_USE_UNSTABLE_API',
    '-DCUDACAM_HAVE_ANALYTICS=@0@'.format(analytics_dep.found().to_int()),
  ],
)

plugin_sources = files(
  'caps/caps.cpp', 'caps/conversion.cpp', 'caps/downstream.cpp', 'caps/reshaping.cpp',
  'filter/changes.cpp', 'filter/element.cpp', 'filter/events.cpp', 'filter/frame_ring.cpp',
  'filter/frames.cpp', 'filter/negotiation.cpp', 'filter/setup.cpp', 'filter/slot.cpp',
  'filter/stats.cpp',
  'memory/backend_choice.cpp', have_cuda ? 'memory/gpu.cpp' : 'memory/no_gpu.cpp',
  'memory/host_allocator.cpp', 'memory/layout.cpp', 'memory/mapped_frame.cpp', 'memory/pinning.cpp',
  'memory/pools.cpp', 'memory/transfers.cpp',
  'meta/following.cpp', 'meta/orientation.cpp', 'meta/regions.cpp',
  'properties/object.cpp', 'properties/preset_file.cpp', 'properties/presets.cpp',
  'properties/store.cpp', 'properties/table.cpp',
  'support/bus.cpp',
  'plugin.cpp',
)
allocators_dep = dependency('gstreamer-allocators-1.0', include_type: 'system')
plugin_dependencies = [cpu_dep, cuda_dep, gst_dep, allocators_dep]

subdir('detector')
subdir('elements/bayer')
subdir('elements/cascade')
subdir('elements/convolve')
subdir('elements/face')
subdir('elements/rawparse')

# In GStreamer's own prefix, Meson's guess at the library folder may be one that it does not search.
plugin_folder = get_option('prefix') / get_option('libdir') / 'gstreamer-1.0'
gstreamer = dependency('gstreamer-1.0')
if get_option('prefix') == gstreamer.get_variable('prefix')
  plugin_folder = gstreamer.get_variable('pluginsdir')
endif

plugin = shared_module('gstcudacam', plugin_sources,
  cpp_pch: '../build-aux/precompiled.h',
  cpp_args: '-DCUDACAM_VERSION="@0@"'.format(meson.project_version()),
  implicit_include_directories: false,
  dependencies: plugin_dependencies,
  gnu_symbol_visibility: 'inlineshidden',
  # The CUDA runtime inside must not clash with an application's own. Nor may an exception start in
  # the libgcc of one Python module and go on in the libunwind that GStreamer loads.
  link_args: ['-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
              '-static-libstdc++', '-static-libgcc'],
  link_depends: 'exports.map',
  override_options: ['optimization=1'],
  install: true,
  install_dir: plugin_folder,
)

meson.add_devenv({'GST_PLUGIN_PATH': meson.current_build_dir()}, method: 'prepend')
