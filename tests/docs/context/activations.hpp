extern ad::Tensor x, dx, dy;
