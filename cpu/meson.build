cpu_sources = files('backend.cpp', 'streaming_copy.cpp')

subdir('resample')
subdir('bayer')
subdir('tone')
subdir('convolve')
subdir('cascade')
subdir('detect')
subdir('mask')
subdir('face')

if host_machine.cpu_family() == 'aarch64'
  # Every such processor has NEON. Highway's choice at run time would also ask for AES, which the
  # Raspberry Pi 4 lacks, with pragmas that GCC leaves off implicit constructors; the second macro
  # turns it off. SVE's sizeless vectors cannot be members of structs.
  highway_args = ['-DHWY_COMPILE_ONLY_STATIC', '-DTOOLCHAIN_MISS_SYS_AUXV_H',
                  '-DHWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)']
else
  # Every target is another compilation of each kernel.
  highway_args = ['-DHWY_DISABLED_TARGETS=~(HWY_AVX3|HWY_AVX2|HWY_SSE4|HWY_NEON|HWY_EMU128|HWY_SCALAR)']
endif
highway_dep = declare_dependency(
  dependencies: dependency('libhwy', version: '>= 1.0.3', include_type: 'system'),
  compile_args: highway_args,
)

cpu_dep = declare_dependency(
  dependencies: core_dep,
  link_with: static_library('cudacam-cpu', cpu_sources,
    cpp_pch: '../build-aux/precompiled.h',
    implicit_include_directories: false,
    dependencies: [core_dep, highway_dep],
    gnu_symbol_visibility: 'inlineshidden',
  ),
)
