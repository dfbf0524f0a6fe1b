cuda_sources += files('operator.cpp', 'plan.cpp')
kernel_sources += files('finish.cu', 'pixels.cu', 'scan.cu')
