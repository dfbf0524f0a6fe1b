support_sources += files('../../reference/bayer/convert.cpp', '../../reference/bayer/demosaic.cpp')
kernel_test_sources += files('balance_test.cpp', 'demosaic_test.cpp', 'quality_test.cpp')
