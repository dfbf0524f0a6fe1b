bench_sources = files('camera.cpp', 'main.cpp')
bench_gpu_sources = files('cameras.cpp', 'chain.cpp', 'gpu.cpp', 'pipeline.cpp')
bench_kernel_sources = []

subdir('resample')
subdir('bayer')
subdir('convolve')
subdir('cascade')
subdir('face')
subdir('cliffs')

bench_dependencies = [pipeline_dep, test_libraries['nlohmann_json']]
if have_cuda
  npp_root = get_option('npp_root') == '' ? toolkit : get_option('npp_root')
  have_npp = true
  foreach name : ['nppc', 'nppicc', 'nppif']
    npp_library = cpp.find_library(name, dirs: [npp_root / 'lib', npp_root / 'lib64'], required: false)
    have_npp = have_npp and npp_library.found()
    bench_dependencies += npp_library
  endforeach
  bench_dependencies += declare_dependency(
    compile_args: ['-DCUDACAM_HAVE_NPP=@0@'.format(have_npp.to_int()),
                   '-idirafter' + npp_root / 'include'],
  )
  bench_sources += bench_gpu_sources
  foreach source : bench_kernel_sources
    bench_sources += compile_kernels.process(source, preserve_path_from: meson.current_source_dir())
  endforeach
endif

# It would take a plain build past five minutes on two cores; tests/run builds it.
executable('cudacam-bench', bench_sources,
  build_by_default: false,
  cpp_pch: '../../build-aux/precompiled.h',
  implicit_include_directories: false,
  dependencies: bench_dependencies,
  override_options: ['optimization=1'],
)
