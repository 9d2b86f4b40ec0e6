"""Li & Zhang's networks: an encoder under one linear layer that gives coordinates or classes."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from corvet.domain.protocol import Protocol
from corvet.domain.recipe import RegressionRecipe
from corvet.training.learner import Learner
from corvet.training.networks import encoders
from corvet.training.papers import geometry
from corvet.training.papers.familiarity import Familiarity, texture
from corvet.util.arrays import Points

FUSED_CHANNELS = FUSED_CELLS = 16


class Fusion(nn.Module):
    """The first block's map and a later one's, each strided down to a grid, and then joined."""

    def __init__(self, recipe: RegressionRecipe) -> None:
        super().__init__()
        strides = (4, 2 << recipe.fusion)
        self.encoder = encoders.feature_encoder(
            recipe.encoder, strides, pretrained=recipe.pretrained, channels=3
        )
        kernels = [max(1, recipe.size // stride // FUSED_CELLS) for stride in strides]
        widths = encoders.feature_info(self.encoder).channels()
        self.reduce = nn.ModuleList(
            nn.Conv2d(width, FUSED_CHANNELS, kernel, stride=kernel)
            for width, kernel in zip(widths, kernels, strict=True)
        )

    def forward(self, images: Tensor) -> Tensor:
        maps = self.encoder(images)
        grids = [reduce(level).flatten(1) for reduce, level in zip(self.reduce, maps, strict=True)]
        return torch.cat(grids, 1)


class RegressionNetwork(Learner):
    """`start` is where the points lie on average, in view space."""

    start: Tensor
    colours: Tensor

    def __init__(self, recipe: RegressionRecipe, protocol: Protocol, start: Points) -> None:
        super().__init__()
        self.recipe, self.protocol = recipe, protocol
        self.body = (
            Fusion(recipe)
            if recipe.fusion
            else encoders.pooled_encoder(
                recipe.encoder, pretrained=recipe.pretrained, size=recipe.size
            )
        )
        with torch.no_grad():
            features = self.body.eval()(torch.zeros(1, 3, recipe.size, recipe.size))
        classes = protocol.main.classes
        outputs = len(classes.names) if classes and recipe.loss == "classes" else start.size
        self.head = nn.Linear(features.shape[1], outputs)
        # It starts at the mean position, or a short run would be spent on getting there.
        for weights in self.head.parameters():
            weights.data *= 0.01
        self.register_buffer("start", torch.tensor(start, dtype=torch.float32))
        self.register_buffer("colours", 255 * torch.tensor(encoders.colours(recipe.encoder)))
        self.anatomy = Familiarity(features.shape[1], limit=1.5)
        self.texture = Familiarity(2, limit=2.5)
        if not recipe.learns_points:
            self.answers = ("classes", "confidence")

    def forward(self, views: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        mean, std = self.colours[:, :, None, None]
        features = self.body((views.float() - mean) / std)
        with torch.autocast(views.device.type, enabled=False):
            return self.head(features.float()), features, texture(views.float())

    def loss(self, outputs: tuple[Tensor, ...], *targets: Tensor) -> Tensor:
        raw = outputs[0]
        points, classes = targets
        if not self.recipe.learns_points:
            return functional.cross_entropy(self._logits(raw), classes)
        squared_error = functional.mse_loss(self._points(raw), points)
        if self.recipe.loss == "mse":
            return squared_error
        entropy = functional.cross_entropy(self._logits(raw), classes)
        return entropy + self.recipe.mse_weight * squared_error

    def answer(self, outputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        raw, features, textures = outputs
        familiar = self.anatomy(features) * self.texture(textures)
        if not self.recipe.learns_points:
            return self._logits(raw).softmax(1), familiar
        return self._points(raw), familiar.expand(-1, len(self.start))

    def remember(self, outputs: list[tuple[Tensor, ...]]) -> None:
        """Take these outputs as those of familiar images."""
        _, features, textures = map(torch.cat, zip(*outputs, strict=True))
        self.anatomy.remember(features)
        self.texture.remember(textures)

    def _points(self, raw: Tensor) -> Tensor:
        points = self.start + self.recipe.size * raw.reshape(-1, *self.start.shape)
        return geometry.squared(points, self.protocol) if self.recipe.orthogonal else points

    def _logits(self, raw: Tensor) -> Tensor:
        classes = self.protocol.main.classes
        if self.recipe.loss == "classes" or not classes:
            return raw
        return geometry.class_logits(geometry.main_index(self._points(raw), self.protocol), classes)
