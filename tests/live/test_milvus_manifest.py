"""What a collection remembers, on a real Milvus server process."""

import pytest

from tests.ingest.conftest import Library, english, folder, pool  # noqa: F401
from tests.ingest.test_manifest import (  # noqa: F401
    docs,
    test_a_renamed_folder_takes_the_place_and_the_flags_of_the_old_one,
    test_each_flag_changes_by_itself_and_reset_clears_them_all,
    test_flags_belong_to_one_collection_and_go_when_their_source_is_removed,
)
from tests.ingest.test_upgrade import (  # noqa: F401
    add_as_released,
    test_its_keys_go_at_the_next_add_even_if_their_files_are_not_read,
    test_its_metadata_is_kept_and_told_from_a_documents_own,
)

pytestmark = pytest.mark.live


@pytest.fixture
def library(home, pool, open_milvus):  # noqa: F811
    library = Library(home, pool)
    library.store.close()
    library.store = open_milvus()
    return library
