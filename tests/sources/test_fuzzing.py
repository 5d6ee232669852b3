from tests.sources.fuzzing import damaged_archive, read_or_refuse


def test_a_damaged_archive_gives_sources_or_a_clear_error():
    outcomes = [read_or_refuse(damaged_archive(seed)) for seed in range(1_500)]
    # The damage has to be neither harmless nor so gross that no reader gets far.
    assert sum(1 for read, errors in outcomes if read and errors) > 300
