core_sources = files('format.cpp', 'geometry.cpp', 'image.cpp', 'scratch.cpp', 'workers.cpp')
core_dependencies = [dependency('tbb', version: '>= 2021', include_type: 'system')]

subdir('output')
subdir('resample')
subdir('bayer')
subdir('tuning')
subdir('sensor')
subdir('tone')
subdir('convolve')
subdir('cascade')
subdir('detect')
subdir('mask')
subdir('face')

# Apart, so that the rest need not be compiled again for another GStreamer's GLib.
file_library = static_library('cudacam-file', 'file.cpp',
  include_directories: root_include,
  implicit_include_directories: false,
  dependencies: dependency('glib-2.0', include_type: 'system'),
  gnu_symbol_visibility: 'inlineshidden',
)

core_dep = declare_dependency(
  include_directories: root_include,
  link_with: static_library('cudacam-core', core_sources,
    cpp_pch: '../build-aux/precompiled.h',
    include_directories: root_include,
    implicit_include_directories: false,
    dependencies: core_dependencies,
    link_with: file_library,
    gnu_symbol_visibility: 'inlineshidden',
  ),
)
