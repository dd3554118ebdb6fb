import pytest

from tests.segmentation.cases import talking_face


@pytest.fixture(scope="package")
def talk():
    return list(talking_face(24))
