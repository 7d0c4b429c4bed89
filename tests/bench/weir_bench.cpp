#include "events.hpp"

int main(int argc, char** argv) { return bench::run_workload(bench::typed_workloads(), argc, argv); }
