acceltap_part(analysis analysis/activity.c analysis/black_box.c analysis/by_thread.c
  analysis/findings.c analysis/summary.c analysis/views.c command.c inputs.c progress.c render.c
  units.c)
target_link_libraries(analysis PUBLIC options dump)

add_executable(acceltap main.c destination.c export.c recover.c recovery.c report.c run.c
  run/child.c run/setup.c run/silence.c run/watch.c)
target_link_libraries(acceltap PRIVATE analysis)
install(TARGETS acceltap RUNTIME DESTINATION bin)

# The product needs no SDK; its demo is built where there is one.
if(OpenCL_FOUND)
  add_executable(acceltap-demo demo/demo.c)
  target_link_libraries(acceltap-demo PRIVATE OpenCL::OpenCL)
endif()
