cuda_sources += files('operator.cpp', 'tensor_bank.cpp')
kernel_sources += files('regions.cu', 'registers.cu', 'separable.cu', 'tensor_strips.cu', 'tensor_tiles.cu')
