"""The page keeps a job that was edited by hand, and clears up after a server that was killed."""

from tests.app.test_keeping import JOB, TABLE, file, write_job
from tests.app.test_server import User


def test_a_hand_edited_job_is_kept_and_an_abandoned_draft_is_not(tmp_path):
    user, edited = User(tmp_path), f"# Agreed with finance\n{JOB}"
    user.upload()
    write_job(user, edited)
    (draft := user.folder / "t/.rulemine-draft-0123456789ab").mkdir()
    (draft / "contacts.csv").write_text("ana@example.com")
    user.do("ask", target="left", max_rules="3")
    user.do("ask", target="left", max_rules="4")
    user.do("list", format="csv", table=file(TABLE, "today.csv"))
    assert [each.read_text() for each in user.folder.glob("t/*.kept-*")] == [edited]
    assert not list(user.folder.glob("t/.*draft-*"))
