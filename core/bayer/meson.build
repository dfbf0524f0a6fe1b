core_sources += files('plan.cpp', 'settings.cpp', 'statistics.cpp')
