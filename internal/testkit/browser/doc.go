// Package browser drives the page of "boucle serve" in Chromium, and checks it with axe-core. It is
// all in the tests, and a module of its own so that chromedp reaches no one who imports Boucle.
//
// The tests need chromium on PATH, and the file axe.min.js of the npm package axe-core
// at $BOUCLE_TEST_AXE. With "-shots FOLDER" they also keep a picture of each page that they check.
package browser
