import numpy as np
from PySide6.QtGui import QImage

from msvcl_app.site.runs import Stage
from msvcl_app.window.dialogs.site.curve import LossCurve
from msvcl_app.window.theme import colour


def test_a_falling_loss_is_drawn_as_far_as_the_stage_has_come(qtbot):
    curve = LossCurve()
    qtbot.addWidget(curve)
    curve.resize(600, 300)
    curve.show()
    curve.show_stage(Stage("detector", 100, [(0, 2.0), (25, 1.0), (50, 0.5)]))
    assert list(zip(*curve.line.getData(), strict=True)) == curve.stage.losses
    image = curve.grab().toImage().convertToFormat(QImage.Format.Format_RGBX8888)
    rgb = np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3]
    rows, columns = np.nonzero((rgb == colour("confirmed").getRgb()[:3]).all(axis=2))
    assert rows[columns.argmin()] < 60 and rows[columns.argmax()] > 200
    assert 0.45 < columns.max() / 600 < 0.6
