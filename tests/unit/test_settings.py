"""A setting's traits, which take the place of lists of names."""

from gpulab.settings import Settings, with_trait


def test_the_settings_that_move_the_lock_are_those_of_the_first_release():
    first = "channels conda cuda_extras cuda_toolkit cudnn driver python torch torch_cuda torch_source torchaudio"
    assert set(first.split()) <= set(with_trait("moves_lock"))


def accepting(value):
    """The settings that take this value although they refuse plain words."""

    def takes(name, candidate):
        try:
            Settings.model_validate({name: candidate})
        except ValueError:
            return False
        return True

    return {name for name in Settings.model_fields if takes(name, value) and not takes(name, "some words")}


def test_a_setting_that_takes_a_url_is_secret():
    assert {"proxy"} <= accepting("https://me:password@example.edu") <= set(with_trait("secret"))


def test_a_setting_that_takes_a_version_is_guarded_in_spreadsheets():
    numbers = accepting("3") | {"wake_address"}  # an address may look like a version
    assert accepting("3.10.1") - numbers == set(with_trait("version"))
