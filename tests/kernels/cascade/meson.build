support_sources += files('../../reference/cascade/opencv.cpp', '../../reference/cascade/synthetic.cpp')
kernel_test_sources += files('detect_test.cpp', 'frame_test.cpp', 'host_test.cpp')
