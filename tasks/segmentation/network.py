"""The network: a frozen ViT says what things are, and a small U-Net says where they end."""

from pathlib import Path
from typing import Any

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from phytoflow.store.arrays import Rgb

STRIDE = 32
"""Pixels of the decoder's input per ViT token. Each side must be a multiple of it."""


def as_tensor(rgb: Rgb) -> Tensor:
    """A batch of one, from 0 to 1, in the channels-last layout that CPUs convolve fastest."""
    return torch.from_numpy(rgb)[None].permute(0, 3, 1, 2) / 255


def resized(values: Tensor, size: tuple[int, ...]) -> Tensor:
    return functional.interpolate(values, size=size, mode="bilinear")


class Encoder(nn.Module):
    """The first blocks of a pretrained timm ViT; gives features from half and full depth."""

    def __init__(self, name: str, blocks: int, weights: Path) -> None:
        super().__init__()
        vit = timm.create_model(
            name,
            pretrained=True,
            pretrained_cfg_overlay={"file": str(weights)},
            dynamic_img_size=True,
            num_classes=0,
        )
        assert isinstance(vit, timm.models.VisionTransformer)
        vit.prune_intermediate_layers([blocks - 1])
        self.vit = vit.eval().requires_grad_(False)
        self.taps = [blocks // 2 - 1, blocks - 1]
        self.channels = len(self.taps) * vit.embed_dim
        self.patch = vit.patch_embed.patch_size[0]
        statistics = timm.data.config.resolve_model_data_config(vit)
        self.mean = nn.Buffer(torch.tensor(statistics["mean"]).view(1, 3, 1, 1))
        self.std = nn.Buffer(torch.tensor(statistics["std"]).view(1, 3, 1, 1))

    def forward(self, image: Tensor) -> Tensor:
        size = [side // STRIDE * self.patch for side in image.shape[2:]]
        view = functional.interpolate(image, size=size, mode="bilinear", antialias=True)
        layers: Any = self.vit.forward_intermediates(
            (view - self.mean) / self.std, self.taps, output_fmt="NCHW", intermediates_only=True
        )
        normalised = [
            functional.layer_norm(layer.permute(0, 2, 3, 1), layer.shape[1:2]) for layer in layers
        ]
        return torch.cat(normalised, dim=3).permute(0, 3, 1, 2)


def _layer(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    # An even kernel keeps a strided layer centred on the pixels that it stands for.
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Decoder(nn.Module):
    """Gives, at half its input's size, a plant logit and that logit's slope in R, G and B.

    The slopes make each cell a small colour classifier, which `sharpen` applies at any
    resolution. So the network's cost does not grow with the photo.
    """

    def __init__(self, feature_channels: int) -> None:
        super().__init__()
        self.context = nn.Sequential(
            nn.Dropout2d(0.1), _layer(feature_channels, 96, 1), _layer(96, 48)
        )
        self.down2 = nn.Sequential(_layer(5, 16, 4, 2), _layer(16, 16, 1))
        self.down4 = nn.Sequential(_layer(16, 32, 2, 2), _layer(32, 32))
        self.down8 = _layer(32, 48, 2, 2)
        self.wide = nn.Sequential(_layer(48, 64, 2, 2), _layer(64, 48))
        self.up8 = nn.Sequential(_layer(48, 48), _layer(48, 32, 1))
        self.up4 = nn.Sequential(_layer(32, 32), _layer(32, 16, 1))
        self.up2 = _layer(16, 16)
        self.head = nn.Conv2d(16, 4, 1)

    def forward(self, image: Tensor, features: Tensor) -> Tensor:
        red, green, blue = image.split(1, dim=1)
        # Ratios tell hue in deep shade, where differences between channels all but vanish.
        hue = torch.cat([green - red, green - blue], dim=1) * 6 / (red + green + blue + 0.1)
        inputs = torch.cat([2 * image - 1, hue], dim=1)
        half = self.down2(inputs.contiguous(memory_format=torch.channels_last))
        quarter = self.down4(half)
        eighth = self.down8(quarter)
        eighth = eighth + resized(self.context(features), eighth.shape[2:])
        eighth = self.up8(eighth + resized(self.wide(eighth), eighth.shape[2:]))
        quarter = self.up4(quarter + resized(eighth, quarter.shape[2:]))
        half = self.up2(half + resized(quarter, half.shape[2:]))
        logit, slopes = self.head(half).split([1, 3], dim=1)
        return torch.cat([2 * logit, 8 * slopes, functional.avg_pool2d(image, 2)], dim=1)


def sharpen(cells: Tensor, image: Tensor) -> Tensor:
    """Per-pixel logits, from the decoder's cells once they are stretched to `image`'s size."""
    logit, slopes, mean_colour = cells.split([1, 3, 3], dim=1)
    return torch.add(logit, (slopes * (image - mean_colour)).sum(dim=1, keepdim=True))
