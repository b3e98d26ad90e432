#define cudaMemLocationTypeHost ((hipMemLocationType)2)  // for the overloads that take a location
