test_libraries = {}
have_tests = true
foreach name : ['gtest', 'stb', 'nlohmann_json', 'opencv4', 'gstreamer-app-1.0',
                'gstreamer-check-1.0', 'gstreamer-controller-1.0']
  test_libraries += {name: dependency(name, required: get_option('tests'), include_type: 'system')}
  have_tests = have_tests and test_libraries[name].found()
endforeach
if not have_tests
  subdir_done()
endif

# OpenCV is the oracle and a peer. Its pkg-config file would link all of its fifty libraries.
opencv_dep = declare_dependency(dependencies: [
  test_libraries['opencv4'].partial_dependency(compile_args: true, includes: true),
  cpp.find_library('opencv_core'),
  cpp.find_library('opencv_imgproc'),
  cpp.find_library('opencv_objdetect'),
])

# Test files are compiled in batches, which takes half the time, so names in their unnamed
# namespaces must differ. With b_pch=false each stands alone, as the linter wants it.
batched = get_option('b_pch') ? ['unity=on', 'unity_size=16'] : []

# The subfolders add the scalar references, which the tests and the benchmark share.
support_sources = files('support/device_image.cpp', 'support/environment.cpp', 'support/host_image.cpp',
                        'support/usage.cpp', 'reference/output/output.cpp')
kernel_test_sources = files('kernels/kernel_test.cpp')
element_test_sources = files('elements/backend_test.cpp', 'elements/chain_test.cpp',
                             'elements/control_scenarios.cpp', 'elements/device_memory_test.cpp',
                             'elements/downstream_scenarios.cpp',
                             'elements/endurance_scenarios.cpp', 'elements/limits_test.cpp',
                             'elements/scenarios.cpp', 'elements/stream_scenarios.cpp',
                             'elements/caps_test.cpp', 'elements/messages_test.cpp',
                             'elements/regions_test.cpp', 'elements/settings_test.cpp')
subdir('kernels/resample')
subdir('elements/output')
foreach operation : ['bayer', 'convolve', 'cascade', 'face']
  subdir('kernels' / operation)
  subdir('elements' / operation)
endforeach
subdir('kernels/detect')
subdir('kernels/mask')
subdir('elements/detector')

subdir('kernels/tuning')
subdir('kernels/tone')
subdir('kernels/sensor')

support_dependencies = [cpu_dep, cuda_dep, opencv_dep]
support_dep = declare_dependency(
  dependencies: support_dependencies,
  # Not in batches, or every program would need OpenCV.
  link_with: static_library('test-support', support_sources,
    cpp_pch: '../build-aux/precompiled.h',
    cpp_args: '-DCUDACAM_SOURCE_DIR="@0@"'.format(meson.project_source_root()),
    implicit_include_directories: false,
    dependencies: [support_dependencies, test_libraries['stb'], test_libraries['nlohmann_json']],
    override_options: ['optimization=2'],
  ),
)

# Optimising GoogleTest's macros would double the time of a build.
test_options = ['optimization=0'] + batched

executable('kernel-tests', 'support/main.cpp', kernel_test_sources,
  cpp_pch: 'support/precompiled.h',
  implicit_include_directories: false,
  dependencies: [support_dep, highway_dep, test_libraries['gtest'], dependency('zlib')],
  override_options: test_options,
)

# Pipelines for the element tests and the benchmark. They load the plugin as applications do.
pipeline_dependencies = [support_dep, gst_dep, test_libraries['gstreamer-app-1.0']]
pipeline_dep = declare_dependency(
  dependencies: pipeline_dependencies,
  link_with: static_library('test-pipelines', 'support/buffers.cpp', 'support/pipeline.cpp',
    cpp_args: '-DCUDACAM_PLUGIN="@0@"'.format(plugin.full_path()),
    implicit_include_directories: false,
    dependencies: pipeline_dependencies,
    override_options: ['optimization=1'],
  ),
)

rig_dependencies = [pipeline_dep, test_libraries['gtest'], test_libraries['gstreamer-check-1.0']]
rig_dep = declare_dependency(
  dependencies: rig_dependencies,
  link_whole: static_library('test-rig', 'elements/environment.cpp', 'elements/rig.cpp',
    implicit_include_directories: false,
    dependencies: rig_dependencies,
    override_options: test_options,
  ),
)

executable('element-tests', 'support/main.cpp', element_test_sources,
  cpp_pch: 'support/precompiled.h',
  implicit_include_directories: false,
  dependencies: [rig_dep, test_libraries['nlohmann_json'],
                 test_libraries['gstreamer-controller-1.0']],
  override_options: test_options,
)

# These need the plugin's insides, so they link its objects.
subdir('faults')
subdir('example')
executable('fault-tests', fault_sources, example_sources,
  cpp_pch: 'support/precompiled.h',
  objects: plugin.extract_all_objects(recursive: false),
  link_args: fault_link_args,
  implicit_include_directories: false,
  dependencies: [rig_dep, plugin_dependencies],
  override_options: test_options,
)

subdir('bench')
subdir('fuzz')
