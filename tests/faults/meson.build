# The plugin's own objects, with the linker diverting the calls that are made to fail.
fault_sources = files('band_test.cpp', 'configure_test.cpp', 'downstream_test.cpp',
                      'faulty_backend.cpp', 'fault_test.cpp', 'first_error_test.cpp',
                      'live_test.cpp', 'main.cpp', 'mark_test.cpp', 'pinning_test.cpp')
diverted = ['_ZN7cudacam3gst14choose_backendEP11_GstElementRKNS0_15BackendSettingsE']
if have_cuda
  fault_sources += files('faulty_runtime.cpp')
  diverted += ['cudaDriverGetVersion', 'cudaGetDeviceCount', 'cudaMalloc', 'cudaFree',
               'cudaHostAlloc', 'cudaFreeHost', 'cudaLaunchKernelExC', 'cudaFuncGetAttributes']
endif

fault_link_args = ['-Wl,--wrap=' + ',--wrap='.join(diverted)]
