benchc_unit_test(selftest benchc_runtime)
benchc_test_on_fake_cuda(selftest)

add_executable(print-training-script
  ${PROJECT_SOURCE_DIR}/tests/lit/export/Inputs/print_training_script.cpp random_script.cpp)
target_link_libraries(print-training-script PRIVATE benchc_runtime)
