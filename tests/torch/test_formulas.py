"""Torch code, against the formula in a note."""

import pytest
import torch

import verify


def test_torch_code_is_held_to_its_note(tmp_path):
    path = tmp_path / "layer.md"
    path.write_text(
        r"Let $x \in \mathbb{R}^D$ and $W \in \mathbb{R}^{M \times D}$. $$h = \tanh(W x)$$"
    )
    h = verify.formula(path, "h", ["x", "W"])
    assert verify.check_equal(h, verify.from_torch(lambda x, W: torch.tanh(W @ x)), h.inputs)
    with pytest.raises(verify.Refuted, match=r"layer\.md:1"):
        verify.check_equal(h, verify.from_torch(lambda x, W: W @ torch.tanh(x)), h.inputs)
