bench_sources += files('cpu.cpp')
bench_gpu_sources += files('gpu.cpp')
bench_kernel_sources += files('plain_scan.cu')
