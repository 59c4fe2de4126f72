"""The ways of scoring a split: by gradients, or by how mixed the classes are."""
