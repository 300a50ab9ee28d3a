import lxml.html

from leadline.research.export.html import to_html
from tests.research.export.outcomes import answered
from tests.research.harbour import FARE, steps

TAG = '<img src="//x.test/a" onerror="go()"><script>go()</script>'


def test_the_page_has_each_citations_quote_and_the_trail(client, server):
    server.script |= {
        "plan": steps("When does the tide turn?"),
        "write": "The ferry fare is 12 euros [1]. Dragons fly.",
    }
    page = lxml.html.fromstring(to_html(client.ask(FARE)))
    assert page.xpath("//main/p/a/@href") == ["#source-1"]
    assert "The ferry fare is 12 euros." in page.xpath("string(//li[@id='source-1']//mark)")
    assert "When does the tide turn?" in page.xpath("string(//section[@class='trail'])")
    assert page.xpath("//span[@class='flag']/text()") == ["uncited"]


def test_text_from_users_documents_and_models_stays_text(client):
    report = client.ask(FARE)
    cited = report.citations[0].replace(
        text=TAG, quote=TAG, title=TAG, headings=(TAG,), spans=(), source="javascript:go()"
    )
    step = report.rounds[0].steps[0].replace(question=TAG, answer=TAG, titles=(TAG,))
    markdown = f"{TAG} ![a](//x.test/a) [b](//x.test) <http://x.test> \\[1\\] [1]"
    rounds = (report.rounds[0].replace(steps=(step,)),)
    hostile = report.replace(question=TAG, markdown=markdown, citations=(cited,), rounds=rounds, warnings=(TAG,))
    page = lxml.html.fromstring(to_html(hostile.replace(answer=answered().answer.replace(text=TAG, working=TAG))))
    assert page.xpath("//script | //img | //link | //*[@src or @onerror]") == []
    assert page.xpath("//@href") == ["#source-1"] * 2
    assert page.xpath("string(//h1)") == TAG
    assert "url(" not in page.xpath("string(//style)")
