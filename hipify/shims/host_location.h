#define cudaMemLocationTypeHost ((hipMemLocationType)2)  // for the overloads above
