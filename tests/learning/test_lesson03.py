def test_lesson_03_reaches_its_targets(lesson_results):
    scores = lesson_results("03")["scores"]
    assert scores["eval_score"] >= 10
    assert scores["pretrained_score"] >= 18
