core_sources += files('box_tree.cpp', 'detection.cpp', 'detector.cpp', 'hold.cpp', 'painter.cpp',
                      'pen.cpp', 'tracker.cpp')
