"""Whose change each one is."""


def owned(project):
    """Return the files of each call, and then those of others."""
    timeline = project.timeline
    by_call = [[file.name for file in call.files] for call in timeline.calls]
    return by_call, [file.name for other in timeline.by_others for file in other.files]


async def test_a_file_tool_owns_only_its_own_path(project):
    agent = project.agent()
    call = await agent.begin_write("new/file")
    project.sh("mkdir new; touch new/file mine")
    await agent.finish(call)
    assert owned(project) == ([["new/file"]], ["mine"])


async def test_calls_that_overlap_are_told_apart_where_they_can_be(project):
    one, two = project.agent("one"), project.agent("two")
    outer, inner = await one.begin(), await two.begin()
    project.sh("touch inner")
    await two.finish(inner)
    crossing = await two.begin("touch named; make step")
    project.sh("touch named either")
    await one.finish(outer)
    await two.finish(crossing)
    assert owned(project) == ([["either"], ["inner"], ["either", "named"]], [])
    plan = project.rewinder.plan(project.root, project.timeline.calls[0].id)
    assert plan.conflicts == ["either (another session's call was running too)"]
    for call in project.timeline.calls[:2]:
        assert "either may have changed inner" in call.warnings[0]


async def test_a_call_with_no_result_ends_at_the_next_checkpoint(project):
    agent = project.agent()
    async with agent.turn():
        await agent.begin()
        project.sh("touch sure")
    project.sh("touch mine")
    await agent.prompt()
    await agent.begin()
    project.sh("touch unsure")
    await agent.prompt()
    project.sh("touch later")
    await agent.stop()
    assert owned(project) == ([["sure"], ["unsure"]], ["mine", "later"])
    first, second, _ = project.timeline.turns
    assert all("never reported its end" in turn.warnings[0] for turn in (first, second))


async def test_a_call_with_no_result_keeps_to_what_its_line_shows(repository):
    agent = repository.agent()
    await agent.begin("rm a")
    repository.sh("rm a; echo mine | tee b chapter")
    await agent.begin()
    assert owned(repository) == ([["a"], []], ["b", "chapter"])


async def test_work_in_another_work_tree_is_never_taken_back(repository, world):
    repository.sh(
        "echo inner >.git/info/exclude; git worktree add -q ../outer; git worktree add -q inner"
    )
    main, inner = repository.agent("main"), repository.agent("inner", repository.project / "inner")
    await inner.prompt()
    async with main.turn():
        ours, theirs = await main.begin(), await inner.begin()
        for folder in (".", "inner", "../outer"):
            repository.sh(f"cd {folder}; echo new >a; git commit -qam two")
        await inner.finish(theirs)
        await main.finish(ours)
    repository.rewind()
    state = "for folder in . inner ../outer; do git -C $folder show -s --format=%s;"
    state += " git -C $folder status -s; done"
    assert repository.sh(state).split() == [b"one", b"two", b"two"]


async def test_a_session_in_a_linked_work_tree_gets_its_own_git_state_back(repository, world):
    repository.sh("git worktree add -q ../linked")
    repository.root = str(world.home / "linked")
    await repository.agent(folder=repository.root).turn_of(
        "echo main >a; git commit -qam main; cd ../linked; git rm -q b; git commit -qm two"
    )
    repository.rewind()
    assert repository.sh("cd ../linked; git status -s; git log --format=%s; cat b") == b"one\nb\n"
    assert repository.sh("git status -s; git log --format=%s") == b"main\none\n"
