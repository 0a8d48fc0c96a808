dist_man_MANS = man/clsvm-formats.5 \
	man/svm-grid.1 man/svm-predict.1 man/svm-scale.1 man/svm-train.1
