namespace hipcub {}
namespace cub = hipcub;
