import pytest

from msvcl_core.errors import UserError
from msvcl_training.preset import load_preset


def test_the_paper_preset_has_the_papers_settings():
    paper = load_preset("paper")
    networks, styles, pretrain, detector = paper.architecture, paper.styles, paper.pretrain, paper.detector
    assert networks.pixel_mm == networks.detector.pixel_mm == networks.generator.pixel_mm == 0.1
    assert (len(networks.generator.dilations), styles.critic_layers) == (9, 6)
    assert (styles.crop_px, styles.epochs, styles.structure, styles.distinct) == (512, 100, 0, 0)
    assert networks.detector.backbone.name.startswith("resnet50")
    assert (pretrain.method, pretrain.rate, pretrain.batch) == ("msvcl+", 0.3, 256)
    assert (pretrain.augment.turn_degrees, pretrain.augment.jitter, pretrain.augment.tone) == (10, 0.2, 0)
    assert (detector.optimiser, detector.rate, detector.epochs, detector.batch) == ("sgd", 0.005, 50, 8)
    for head in (paper.masses, paper.matcher, paper.density):
        assert (head.optimiser, head.rate, head.epochs, head.batch) == ("sgd", 0.001, 50, 128)
    assert (networks.masses.context, networks.masses.size_px, paper.matcher.margin) == (1.2, 224, 10)


def test_a_file_extends_a_preset_and_a_change_beats_both(tmp_path):
    file = tmp_path / "ours.toml"
    file.write_text('extends = "site"\n[detector]\nbatch = 3\nepochs = 7\n', encoding="utf-8-sig")
    detector = load_preset(str(file), ["detector.epochs=9"]).detector
    assert (detector.batch, detector.epochs, detector.rate) == (3, 9, load_preset("site").detector.rate)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("fast", "seed=1", "Choose one of .*quick"),
        ("site", "detector.bach=3", r"detector\.bach"),
        ("site", "detector.batch=0", r"detector\.batch"),
        ("site", "pretrain.method=simclr", "Text needs quotes"),
        ("starter", "architecture.pixel_mm=0.3", "must make a millimetre"),
        ("starter", "architecture.masses.backbone.name='resnet18'", "same backbone"),
    ],
)
def test_a_wrong_setting_is_named(name, change, message):
    with pytest.raises(UserError, match=message):
        load_preset(name, [change])
