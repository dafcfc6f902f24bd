"""Writes the conformance cases, which docs/conformance.md describes.

Needs numpy, torch, thinc 8.3 and safetensors. Before a case is written:
  1. PyTorch computes it in float64, with autograd for the gradients;
  2. Thinc, where it has the op and is not known to be wrong, must agree;
  3. finite differences must confirm every gradient, away from kinks;
  4. PyTorch in float32 must pass it under the published tolerance.
"""
