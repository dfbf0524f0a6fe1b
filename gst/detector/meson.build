plugin_sources += files('analytics.cpp', 'history.cpp', 'json_line.cpp', 'reporter.cpp',
                        'results_file.cpp', 'settings.cpp', 'structures.cpp')
plugin_dependencies += dependency('nlohmann_json', include_type: 'system')
