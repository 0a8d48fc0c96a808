# Bash loads a completion by its command's name, so each installed name gets a copy.
completiondir = $(datadir)/bash-completion/completions
completed_names = `printf '%s\n' $(bin_PROGRAMS) | sed '$(transform)'`
EXTRA_DIST += completion/clsvm.bash

.PHONY: install-completion uninstall-completion
install-data-local: install-completion
install-completion:
	$(MKDIR_P) '$(DESTDIR)$(completiondir)'
	for name in $(completed_names); do \
	    file='$(DESTDIR)$(completiondir)'/$$name; \
	    sed "s/^\(complete -F _clsvm\) .*/\1 $$name/" $(srcdir)/completion/clsvm.bash >"$$file" && \
	    chmod 644 "$$file" || exit; \
	done

uninstall-local: uninstall-completion
uninstall-completion:
	for name in $(completed_names); do rm -f '$(DESTDIR)$(completiondir)'/$$name; done
