if not have_cuda
  cuda_dep = declare_dependency()
  subdir_done()
endif

nvcc = find_program(nvcc_search.stdout().strip())

# NVIDIA's installers and conda keep headers and libraries under targets/; Debian's are in /usr.
toolkit = fs.parent(fs.parent(nvcc.full_path()))
foreach target : [host_machine.cpu_family() + '-linux', 'sbsa-linux']
  if fs.is_dir(toolkit / 'targets' / target)
    toolkit = toolkit / 'targets' / target
  endif
endforeach
toolkit_libdirs = [toolkit / 'lib', toolkit / 'lib64']

# The static runtime opens the driver only when it is used, so the plugin loads without one.
cudart_dep = declare_dependency(
  compile_args: toolkit == '/usr' ? [] : ['-isystem' + toolkit / 'include'],
  dependencies: [
    cpp.find_library('cudart_static', dirs: toolkit_libdirs),
    cpp.find_library('rt'),
    dependency('dl'),
    dependency('threads'),
  ],
)

known_archs = []
foreach code : run_command(nvcc, '--list-gpu-code', check: true).stdout().split()
  if code.substring(3).version_compare('>= 75')
    known_archs += code.substring(3)
  endif
endforeach

# For a card that has no machine code here, the driver compiles the newest PTX that suits it.
ptx_archs = ['75']
gpu_archs = get_option('gpu_archs')
if gpu_archs == ['all']
  # Machine code runs on the later minor versions of its major one, but not on Jetson Orin's sm_87.
  gpu_archs = []
  newest = 0
  foreach arch : known_archs
    is_jetson_only = arch == '110'
    if arch in ['75', '87'] or (arch.endswith('0') and not (is_jetson_only and host_machine.cpu_family() != 'aarch64'))
      gpu_archs += arch
      newest = arch.to_int() > newest ? arch.to_int() : newest
    endif
  endforeach
  ptx_archs += newest.to_string()
elif gpu_archs == ['native']
  gpu_archs = []
  nvidia_smi = find_program('nvidia-smi', required: false)
  if nvidia_smi.found()
    query = run_command(nvidia_smi, '--query-gpu=compute_cap', '--format=csv,noheader', check: false)
    foreach arch : query.stdout().replace('.', '').split()
      if arch in known_archs and arch not in gpu_archs
        gpu_archs += arch
      endif
    endforeach
  endif
  if gpu_archs == []
    gpu_archs = [host_machine.cpu_family() == 'aarch64' ? '87' : '90']
  endif
endif
foreach arch : gpu_archs
  if arch.strip('af') not in known_archs
    error('gpu_archs has "@0@", but must be native, all, or some of @1@'.format(arch, ','.join(known_archs)))
  endif
endforeach

nvcc_args = ['-std=c++20', '-O3', '-I@SOURCE_ROOT@', '-DCUDACAM_HAVE_CUDA=1', '--expt-relaxed-constexpr',
             '-Xcompiler=-fPIC,-fvisibility=hidden,-ffp-contract=off,-Wall,-Wextra',
             '-Xptxas=--warn-on-spills,--warn-on-local-memory-usage']
foreach arch : ptx_archs
  nvcc_args += '-gencode=arch=compute_@0@,code=compute_@0@'.format(arch)
endforeach
foreach arch : gpu_archs
  nvcc_args += '-gencode=arch=compute_@0@,code=sm_@0@'.format(arch)
endforeach
if get_option('werror')
  # This also fails any kernel that spills or has a stack frame. ptxas's own option for that would
  # travel with the PTX, and make a driver refuse code that spills on its card.
  nvcc_args += ['-Werror=all-warnings', '-Xcompiler=-Werror']
endif
if get_option('debug')
  nvcc_args += '-lineinfo'
endif

# Meson's own CUDA support misses changes to headers in version 1.0. Like it, this uses ccache.
compile_kernels = generator(find_program('ccache', 'env'),
  arguments: [nvcc.full_path()] + nvcc_args + ['-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'],
  output: '@PLAINNAME@.o',
  depfile: '@PLAINNAME@.d',
)

cuda_sources = files('context.cpp', 'device.cpp', 'stream.cpp')
kernel_sources = files('probe.cu', 'realign.cu')

subdir('resample')
subdir('bayer')
subdir('tone')
subdir('convolve')
subdir('cascade')
subdir('detect')
subdir('mask')
subdir('face')

foreach source : kernel_sources
  cuda_sources += compile_kernels.process(source, preserve_path_from: meson.current_source_dir())
endforeach

cuda_dep = declare_dependency(
  dependencies: [core_dep, cudart_dep],
  link_with: static_library('cudacam-cuda', cuda_sources,
    cpp_pch: '../build-aux/precompiled.h',
    implicit_include_directories: false,
    dependencies: [core_dep, cudart_dep],
    gnu_symbol_visibility: 'inlineshidden',
  ),
)
