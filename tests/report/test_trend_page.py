import numpy as np
import pytest
from support.trends import trend_page


@pytest.fixture(scope="module")
def html():
    return trend_page()


def test_the_plot_draws_the_tables_figures_where_its_axis_says(show, html):
    page = show(html)
    plot = page.locator(".course > svg").first

    def numbers(selector, attribute):
        return [float(each.get_attribute(attribute).rstrip("%")) for each in plot.locator(selector).all()]

    def read(text):
        return float(text.replace("−", "-"))

    ticks = [read(text) for text in plot.locator("line + text.tick").all_text_contents()]
    value = np.poly1d(np.polyfit(numbers("line + text.tick", "y"), ticks, 1))
    assert value.coefficients[0] < 0  # more is higher up
    cells = page.locator("#table td.words + td.figures").all_inner_texts()
    table = [[read(word) for word in cell.split() if word != "to"] for cell in cells]
    drawn = [numbers("circle", "cy"), numbers(".spread", "y1"), numbers(".spread", "y2")]
    assert value(np.transpose(drawn)) == pytest.approx(np.array(table), abs=0.06)
    assert set(value(numbers(".limit", "y1")).round(1)) == {-5, 5}
    assert plot.locator(".switched").all_text_contents() == ["M", "P"]
    dots, switch = numbers("circle", "cx"), numbers(".switch", "x1")[0]
    assert dots[1] < switch < dots[2]


def test_on_a_phone_only_the_table_scrolls_and_keys_can_do_it(show, html):
    page = show(html, 390)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    table = page.locator(".scroll").first
    for _ in range(100):  # it scrolls smoothly
        if table.evaluate("table => table.scrollLeft"):
            break
        page.wait_for_timeout(20)
    assert table.evaluate("table => table.scrollLeft") > 0
