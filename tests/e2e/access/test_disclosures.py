"""What a server keeps from its readers, and what it puts on record."""

from disclosures import (  # noqa: F401
    test_a_server_logs_what_commands_did_without_it,
    test_a_training_set_needs_the_same_variables_or_an_admin,
    test_no_reply_to_a_reader_has_a_variables_value,
)
