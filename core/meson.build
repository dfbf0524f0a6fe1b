core_sources = files('format.cpp', 'image.cpp', 'scratch.cpp', 'workers.cpp')
core_dependencies = [dependency('tbb', version: '>= 2021', include_type: 'system')]

subdir('bayer')
subdir('convolve')
subdir('cascade')

core_dep = declare_dependency(
  include_directories: root_include,
  link_with: static_library('cudacam-core', core_sources,
    include_directories: root_include,
    implicit_include_directories: false,
    dependencies: core_dependencies,
    gnu_symbol_visibility: 'inlineshidden',
  ),
)
