from msvcl_app.errorlog import log_error


def test_an_error_before_anything_was_stored_is_in_the_log_that_the_message_names():
    assert "KeyError, in MSVCL" in log_error(KeyError("Doe^Jane")).read_text(encoding="utf-8")
