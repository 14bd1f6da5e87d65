"""CycleGAN's ResNet generator (Zhu et al. 2017). It predicts a change, so anatomy is kept by default."""

from torch import Tensor, nn

from msvcl_core.networks.backbone import as_input
from msvcl_core.networks.settings import GeneratorSettings

STRIDE = 4


class Generator(nn.Module):
    def __init__(self, settings: GeneratorSettings) -> None:
        super().__init__()
        norm = nn.InstanceNorm2d if settings.instance_norm else nn.Identity

        def conv(inputs: int, outputs: int, stride: int = 1, dilation: int = 1) -> nn.Sequential:
            return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, dilation, dilation), norm(outputs))

        def up(inputs: int, outputs: int) -> nn.Sequential:
            return nn.Sequential(nn.Upsample(scale_factor=2), conv(inputs, outputs), nn.ReLU())

        width = settings.width
        self.stem = nn.Sequential(nn.Conv2d(1, width, 7, padding=3), norm(width), nn.ReLU())
        self.down = nn.Sequential(
            conv(width, 2 * width, 2), nn.ReLU(), conv(2 * width, 4 * width, 2), nn.ReLU()
        )
        self.blocks = nn.ModuleList(
            nn.Sequential(conv(4 * width, 4 * width, 1, step), nn.ReLU(), conv(4 * width, 4 * width, 1, step))
            for step in settings.dilations
        )
        self.up = nn.Sequential(up(4 * width, 2 * width), up(2 * width, width))
        self.mix = nn.Sequential(conv(width, width), nn.ReLU())
        self.output = nn.Conv2d(width, 1, 3, padding=1)
        nn.init.zeros_(self.output.weight)
        self.output.bias = nn.Parameter(self.output.weight.new_zeros(1))

    def forward(self, pictures: Tensor) -> Tensor:
        """N x 1 x H x W, with sides that STRIDE divides, to the same in the target's style."""
        fine = self.stem(as_input((pictures - 0.4) * 4, self))
        coarse = self.down(fine)
        for block in self.blocks:
            coarse = coarse + block(coarse)
        change: Tensor = self.output(self.mix(self.up(coarse) + fine))
        return pictures + change.float() * (pictures > 0)
