dist_man_MANS = man/svm-grid.1 man/svm-predict.1 man/svm-scale.1 man/svm-train.1

# Installed as data, because --program-prefix would rename a page that is not a program's.
formatsdir = $(mandir)/man5
dist_formats_DATA = man/clsvm-formats.5
