"""A faster linear layer for the few tokens of a decoding step on a CPU."""

import torch

FEW_TOKENS = range(2, 65)


class FewTokensLinear(torch.nn.Linear):
    """The same product with the weights on the left, where MKL is quicker for a few tokens."""

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        if input.numel() // self.in_features not in FEW_TOKENS or torch.is_grad_enabled():
            return super().forward(input)
        output = torch.mm(self.weight, input.reshape(-1, self.in_features).T).T.contiguous()
        if self.bias is not None:
            output += self.bias
        return output.view(*input.shape[:-1], self.out_features)


def speed_up_linear_layers(network: torch.nn.Module) -> None:
    """Use `FewTokensLinear` wherever MKL does the arithmetic."""
    if not torch.backends.mkl.is_available():  # type: ignore[no-untyped-call]
        return
    for layer in network.modules():
        plain = type(layer) is torch.nn.Linear
        if plain and layer.weight.is_cpu and layer.weight.dtype == torch.float32:
            layer.__class__ = FewTokensLinear
