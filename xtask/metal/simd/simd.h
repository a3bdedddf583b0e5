// The vector types are in metal_stdlib.
