import pytest

from rulemine.core.errors import InputError
from rulemine.core.options import parse_options


def test_a_job_may_take_one_option_of_a_group_without_the_others():
    wanted = ["list", "contact_cost"]
    options = parse_options({"top": "5", "contact_cost": "2.5"}, wanted)
    assert (options.top, options.contact_cost) == (5, 2.5)
    with pytest.raises(InputError, match="'effect' does not apply to this job"):
        parse_options({"effect": 0.2}, wanted)
    with pytest.raises(InputError, match="Did you mean 'contact_cost'"):
        parse_options({"contact_cots": 2}, wanted)
