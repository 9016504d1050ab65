// On a phone, the filters would push the photos off the screen.

document.getElementById("facets").open = !matchMedia("(max-width: 720px)").matches;
