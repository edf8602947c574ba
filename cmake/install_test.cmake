# Installs the build in BUILD to a prefix of its own, then builds and runs the API sample in EXAMPLES
# against that alone, with the same GENERATOR, COMPILER, FLAGS and CONFIG. Run with cmake -P.

set(scratch ${BUILD}/install_test)
file(REMOVE_RECURSE ${scratch})

function(run)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

run(${CMAKE_COMMAND} --install ${BUILD} --config ${CONFIG} --prefix ${scratch}/prefix)
run(${CMAKE_COMMAND} -S ${EXAMPLES} -B ${scratch}/build -G ${GENERATOR}
    -DCMAKE_PREFIX_PATH=${scratch}/prefix -DCMAKE_CXX_COMPILER=${COMPILER}
    -DCMAKE_CXX_FLAGS=${FLAGS})
run(${CMAKE_COMMAND} --build ${scratch}/build --config ${CONFIG} --target api_sample)
run(${CMAKE_CTEST_COMMAND} --test-dir ${scratch}/build -C ${CONFIG} -R api_sample
    --no-tests=error --output-on-failure)
file(REMOVE_RECURSE ${scratch})
