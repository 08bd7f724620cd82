import numpy as np
import pytest

from mpiaco.errors import InputError
from mpiaco.problems import Instance

PLANE = Instance.from_coordinates([[1.5, 2], [30, 4.25], [-5, 60], [7, 8]], "saved")
GLOBE = Instance.from_degrees([[52.5, 13.25], [-33.875, -70.5]], "saved")


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("x,y\n1.5,2\n30,4.25\n-5,60\n7,8", None),
        ("1.5,2\n30,4.25\n-5,60\n7,8", None),
        ("1.5 2\n30   4.25 \n-5 60\n7 8", None),
        ("My round\n1,5;2\n30;4,25\n-5;60\n7;8", None),
        (",x,y\n0,1.5,2\n1,30,4.25\n2,-5,60\n3,7,8", None),
        ("x,y,z\n1.5,2,0\n30,4.25,0\n-5,60,0\n7,8,0", None),
        ("A,1.5,2\nB,30,4.25\nC,-5,60\nD,7,8", "ABCD"),
        ("1 1.5 2\n2 30 4.25\n3 -5 60\n4 7 8", "1234"),
        ("id,x,y\n9,1.5,2\n7,30,4.25\n5,-5,60\n3,7,8", "9753"),
        ("Y (m);X_Coord;Kunde\n2;1,5;A\n4,25;30;B\n60;-5;C\n8;7;D", "ABCD"),
        ("id,note,name,x,y,note\n1,a,A,1.5,2\n2,,B,30,4.25,b\n3,,C,-5,60\n4,,D,7,8", "ABCD"),
        ("name,x,y,\nA,1.5,2,\nB,30,4.25,ring twice\nC,-5,60,\nD,7,8,", "ABCD"),
        ("name,x,y\nx,1.5,2\ny,30,4.25\nNA,-5,60\n007,7,8", ("x", "y", "NA", "007")),
        ("name,x,y\nA,1.5,2\nA,30,4.25\n,-5,60\nA #2,7,8", ("A #1", "A #3", "#3", "A #2")),
    ],
)
def test_points_in_the_plane(load, text, names):
    instance = load(text)
    assert (instance, instance.names) == (PLANE, names and tuple(names))


@pytest.mark.parametrize(
    "text",
    [
        "lat,lon\n52.5,13.25\n-33.875,-70.5",
        "LNG,Latitude\n13.25,52.5\n-70.5,-33.875",
        "x,y,Latitude (°),Long.\n1,2,52.5,13.25\n3,4,-33.875,-70.5",
        "lat;lon\n52.500;13.250\n-33.875;-70.500",
        "lat,lon\n5.25E+01,1.325E1\n-3.3875E1,-7.05E+01",
        "lat,lon\n52.5 N,13.25E\n33.875°S,W 70.5",
        "lat;lon\n52°30'N;13° 15' E\n-33°52'30\";70°30'0\"W",
        'address,stop_lat,stop_lon\n"1, High St\nTown",52.5,13.25\n2 Low Rd,-33.875,-70.5',
    ],
)
def test_places_on_the_globe(load, text):
    assert load(text) == GLOBE


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,x,y\nA,1,2\nB,,4", "line 3: x is empty"),
        ("name,x,y\nA,1,2\nB,3", "line 3: y is empty"),
        ("name,x,y\nA,1,5,2,5", "line 2: 5 values under 3"),
        ("x,y,X\n1,2,3", "both 'x' and 'X' may be the x"),
        ("x,y,z\n1,2,3\n4,5,6", "remove z"),
        ("lat,lon\n139.7,35.7", "line 2: lat '139.7' .*swapped"),
        ("lat,lon\n52.5 E,13.4 N", "line 2: lat '52.5 E' is not"),
        ("lat,lon\n52.5,13.4\n0,0\n52.6,13.3\n52.4,13.2", "line 3: .*not found"),
        ("52.5201,13.4049\n52.3906,13.0645\n52.7,13.2", "look like degrees"),
        ("name,x,y\nA,1,2\nB,3,4\nTotal,4,6", "line 4: .*totals"),
        ("name,address\nA,High St\nB,Low Rd", "line 1: expected .*x,y or lat,lon"),
        ("name,east,up\nA,1,2\nB,3,4", "line 1: expected .*x,y or lat,lon"),
        ("name,lat,lonn,kg\nA,1,2,5\nB,3,4,5\nC,5,6,7", "line 1: expected .*x,y or lat,lon"),
        ("1,2,5\n2,3,6\n3,1,7", "line 1: expected"),
    ],
)
def test_a_fault_is_named_with_its_line(load, text, message):
    with pytest.raises(InputError, match=rf"saved\.csv.*{message}"):
        load(text)


def test_degrees_under_x_and_y_are_pointed_out(load, caplog):
    assert load("x,y\n13.4049,52.5201\n13.0645,52.3906").metric == "EUCLIDEAN"
    assert "look like degrees" in caplog.text


def test_distances_are_not_rounded(load):
    assert load("x,y\n0,0\n0.1,0.1").cost([0, 1]) == pytest.approx(0.2 * np.sqrt(2))
