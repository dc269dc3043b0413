"""PyTorch modules that take and give plain tensors, ready for export."""

from typing import Any

import timm
import torch
import torchvision
import transformers
from torch import nn


def timm_classifier(name: str) -> Any:
    return timm.create_model(f"hf_hub:{name}", pretrained=True)


def image_classifier(name: str) -> Any:
    return transformers.AutoModelForImageClassification.from_pretrained(name)


def whisper_encoder(name: str) -> Any:
    return transformers.WhisperModel.from_pretrained(name).encoder


def speech_recognizer(name: str) -> Any:
    return transformers.AutoModelForCTC.from_pretrained(name)


class _TextEncoder(nn.Module):  # type: ignore[misc]
    def __init__(self, name: str) -> None:
        super().__init__()
        self.model = transformers.AutoModel.from_pretrained(name)

    def forward(self, input_ids: Any, attention_mask: Any) -> Any:
        return self.model(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state


def text_encoder(name: str) -> Any:
    return _TextEncoder(name)


class _CachedDecoder(nn.Module):  # type: ignore[misc]
    """Takes and gives each layer's keys and values, in turn."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.model = transformers.AutoModelForCausalLM.from_pretrained(name)

    def forward(self, input_ids: Any, *past: Any) -> tuple[Any, ...]:
        cache = transformers.DynamicCache()
        for layer, (keys, values) in enumerate(zip(past[::2], past[1::2], strict=True)):
            cache.update(keys, values, layer)
        logits = self.model(input_ids=input_ids, past_key_values=cache, use_cache=True).logits
        return logits, *(half for layer in cache.layers for half in (layer.keys, layer.values))


def cached_decoder(name: str) -> Any:
    return _CachedDecoder(name)


def _with_batch_statistics(network: Any, side: int) -> Any:
    """With its default statistics, an untrained network's output shrinks to nothing."""
    for module in network.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.momentum = None
    with torch.no_grad():
        network.train()(torch.randn(2, 3, side, side))
    return network


def mobilenet_v3(_name: str) -> Any:
    torch.manual_seed(0)
    return _with_batch_statistics(timm.create_model("mobilenetv3_large_100"), 224)


# By default, GoogLeNet has more outputs, and ConvNeXt's blocks add next to nothing.
_OPTIONS: dict[str, dict[str, Any]] = {
    "googlenet": {"aux_logits": False, "init_weights": False},
    "convnext_tiny": {"layer_scale": 1.0},
}


def untrained_classifier(name: str) -> Any:
    torch.manual_seed(0)
    return _with_batch_statistics(torchvision.models.get_model(name, **_OPTIONS.get(name, {})), 224)


class _Detector(nn.Module):  # type: ignore[misc]
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, image: Any) -> tuple[Any, ...]:
        return tuple(self.model([image])[0].values())


def mask_r_cnn(_name: str) -> Any:
    torch.manual_seed(0)
    model = torchvision.models.detection.maskrcnn_resnet50_fpn(
        weights_backbone=None, min_size=320, rpn_post_nms_top_n_test=100, box_detections_per_img=10
    )
    _with_batch_statistics(model.backbone, 128)
    # Untrained, it gives every class a low score, and would find nothing.
    model.roi_heads.score_thresh = 0.0
    return _Detector(model)


class _UNet(nn.Module):  # type: ignore[misc]
    """Three levels. The innermost comes back by interpolation, and the others by convolution."""

    def __init__(self, inputs: int, width: int, levels: int) -> None:
        super().__init__()
        self.before = self._block(inputs, width)
        self.inner = self._block(width, 2 * width)
        self.up = nn.Sequential(
            nn.Upsample(scale_factor=2, mode="bilinear"), nn.Conv2d(2 * width, width, 1)
        )
        if levels > 1:
            self.inner = _UNet(width, 2 * width, levels - 1)
            self.up = nn.ConvTranspose2d(2 * width, width, 2, stride=2)
        self.after = self._block(2 * width, width)

    @staticmethod
    def _block(inputs: int, width: int) -> Any:
        def layer(channels: int) -> list[Any]:
            conv = nn.Conv2d(channels, width, 3, padding=1, bias=False)
            return [conv, nn.BatchNorm2d(width), nn.ReLU()]

        return nn.Sequential(*layer(inputs), *layer(width))

    def forward(self, x: Any) -> Any:
        skip = self.before(x)
        deep = self.up(self.inner(nn.functional.max_pool2d(skip, 2)))
        return self.after(torch.cat([skip, deep], dim=1))


def unet(_name: str) -> Any:
    torch.manual_seed(0)
    return _with_batch_statistics(nn.Sequential(_UNet(3, 32, 3), nn.Conv2d(32, 2, 1)), 64)
