# Every stable code, by subject, as [what it means, what to do]. docs/reference/troubleshooting.md is generated from this file.
format_version: 1
subjects:
  The card and its driver:
    no-card:
      - Windows sees no NVIDIA display device.
      - Check the card's seat and power, and the firmware. On a notebook, connect mains power, leave the maker's
        battery-saving GPU mode and restart.
    card-disabled:
      - Device Manager shows the card as disabled, by a person (code 22) or by the firmware (code 29).
      - Enable it there. gpulab changes nothing on this PC until then.
    card-failing:
      - Windows has stopped the card (code 43), or has no resources for it (code 12).
      - For 43, connect mains power and restart; if it stays, have the card checked. For 12, turn on Above 4G Decoding in
        the firmware or change the slot. gpulab does not reinstall the driver for these.
    cards-hidden:
      - The system variable `CUDA_VISIBLE_DEVICES` hides a card from every user.
      - Delete the variable in System Properties, Environment Variables.
    driver-missing:
      - No NVIDIA driver runs one of the cards.
      - Run the deploy. With `driver = "keep"`, install one by hand.
    driver-too-old:
      - The driver is older than the stack needs, or than the torch in someone's own env needs.
      - Run the deploy for the lab's stack. For someone's own env, follow the hint, which names a build for this driver.
    driver-too-new:
      - The driver belongs to a branch that no longer supports the card.
      - Run the deploy, which installs one that does. `block_driver_updates` keeps Windows Update from replacing it.
    driver-off-pin:
      - The driver is not the version that the `driver` setting names.
      - Run the deploy, or set `driver = "auto"` to keep any driver that fits.
    driver-updates-on:
      - "`block_driver_updates` is set, and the PC lacks the policy."
      - Run the deploy.
    policy-ignored:
      - The PC runs Windows Home, which may ignore the policy behind `block_driver_updates`.
      - Run doctor after Windows updates, or use Windows Pro.
    reboot-pending:
      - A driver or the VC++ runtime is installed and needs a restart.
      - Run the deploy, which restarts a free PC. With `reboot = False`, restart it yourself and run again.

  torch and its env:
    cpu-build:
      - The torch in an env has no CUDA code. PyPI's Windows wheels and conda's fall-back builds are like that.
      - Run the deploy for a lab env. For someone's own env, run the command in the hint.
    card-too-new:
      - The torch build has no code for a card this new. `is_available()` can be true, and the first kernel fails.
      - Run the deploy for a lab env. For someone's own env, run the command in the hint.
    card-too-old:
      - The torch build has dropped this card's architecture.
      - Run the deploy for a lab env. For someone's own env, run the command in the hint.
    broken-release:
      - This torch release is known not to load on Windows.
      - Run the deploy for a lab env. For someone's own env, run the command in the hint. Never download loose DLLs.
    torchvision-mismatch:
      - torchvision is a CPU build, or belongs to another torch or CUDA version.
      - Run the deploy for a lab env. For someone's own env, run the command in the hint.
    incompatible-package:
      - A package is outside the range that this torch was built for, such as NumPy 2 under torch 2.3.
      - Run the deploy for a lab env. For someone's own env, run the command in the hint.
    two-openmp:
      - The env has torch's OpenMP runtime and conda's, and OpenMP stops with error 15.
      - Run the deploy for a lab env. In someone's own env, take numpy from pip. Do not set `KMP_DUPLICATE_LIB_OK`, which
        can hide wrong results.
    mixed-channels:
      - The env has both `openmp` and `intel-openmp`, from different channels.
      - Run the deploy for a lab env. Make someone's own env anew, with strict channel priority.
    env-missing:
      - An env of the `envs` setting does not exist.
      - Run the deploy.
    env-differs:
      - An env's packages are not those of the lock, because someone changed them or the settings changed.
      - Run the deploy. It reinstalls drifted wheels in place, and otherwise rebuilds the env with a way back.
    env-damaged:
      - The GPU check failed, and files of the env are missing or have the wrong size.
      - Run the deploy. If it happens again, look in the virus scanner's quarantine.
    env-extra-packages:
      - Someone has added packages to a lab env. The PC can still be ready.
      - Add them to `packages`, or the next rebuild drops them.
    env-interrupted:
      - A build was cut short, as by a power cut.
      - Run the deploy, which puts the old env back and then builds again.
    env-build-failed:
      - conda, pip or the new env's GPU check failed. An earlier env of that name is back in its place.
      - Read the end of the log in reports/latest.html, correct the settings and run again.
    vc-runtime:
      - Microsoft's VC++ runtime is missing or older than the stack's.
      - Run the deploy.
    long-paths-off:
      - Windows limits paths to 260 characters, which some of torch's files exceed.
      - Run the deploy.

  The GPU check:
    wrong-numbers:
      - The card's result differs from the CPU's.
      - Undo any overclocking and check the cooling. If it stays, have the card replaced.
    no-kernel-image:
      - The lab's torch has no code for the card, although the catalog says that it has.
      - Pin another `torch` or `torch_cuda`, and correct the row in the lab's [catalog](catalog.md).
    gpu-unavailable:
      - The driver fits, yet NVML or torch cannot open every card.
      - Restart the PC. If it stays, set `driver` to another version, so that one is installed.
    gpu-busy:
      - Another program holds the card or all its memory, so the check could not run.
      - Run again when that work has ended.
    dll-load-failed:
      - One of torch's libraries does not load. The message has its name and Windows' error number.
      - For 126 and 1114, repair the VC++ runtime in Apps. For 127, 182 and 193, look for another copy of the DLL in
        System32 and on PATH.
    cudnn-mixed:
      - torch has loaded a cuDNN library from outside its env.
      - Take that folder off PATH. If it is the toolkit's, set `cudnn` to the version inside torch, or to `"none"` and
        delete the copy.
    out-of-memory:
      - Memory and paging file together are too small for torch to load (WinError 1455).
      - Let Windows manage the paging file, and restart.
    small-page-file:
      - The paging file has a fixed size that leaves little room for DataLoader workers. The PC can still be ready.
      - Let Windows manage the paging file, or use fewer workers.
    winrm-memory-quota:
      - WinError 1455 came from a policy's limit on WinRM shells. Students' own logons are not affected.
      - Raise `MaxMemoryPerShellMB` in the policy.
    check-crashed:
      - The env's Python gave no report, because it crashed or ran past `check_timeout`.
      - Delete a system `PYTHONHOME` or `PYTHONPATH`. For a slow disk, raise `check_timeout`.
    check-failed:
      - The check failed in a way that gpulab has no name for. The message has Python's error.
      - Restart the PC and run again. If it stays, look at what the error names.
    toolkit-test-failed:
      - The toolkit's own deviceQuery or bandwidthTest did not pass.
      - Restart the PC. If it stays, pin a `cuda_toolkit` that the driver supports.

  The toolkit, cuDNN and PATH:
    toolkit-missing:
      - The stack's CUDA toolkit is not installed.
      - Run the deploy, or set `cuda_toolkit = "none"`; torch does not need it.
    toolkit-version:
      - The toolkit's folder holds another update of that CUDA version.
      - Run the deploy.
    toolkit-broken:
      - nvcc does not answer, a part is missing, or the installer was cut short.
      - Run the deploy.
    no-host-compiler:
      - The lab asked for a toolkit, and nvcc cannot compile without Visual C++. The PC can still be ready.
      - If the course compiles CUDA code, install Visual Studio's C++ tools.
    cudnn-missing:
      - The toolkit has no cuDNN.
      - Run the deploy.
    cudnn-version:
      - The toolkit's cuDNN is not the stack's.
      - Run the deploy.
    cudnn-broken:
      - A cuDNN file is missing, has the wrong size or belongs to another version.
      - Run the deploy.
    cudnn-needs-zlib:
      - The toolkit's cuDNN 8 needs a 64-bit zlibwapi.dll on PATH. torch is not affected.
      - Set `cudnn` to a 9.x version, or put the file in the toolkit's bin folder.
    cudnn-may-disturb:
      - Another env's torch brings a different cuDNN of the same major version, and may load parts of the toolkit's.
      - If convolutions fail there, set `cudnn` to that version, or to `"none"` and delete the copy.
    path-entries:
      - The system PATH does not start with the toolkit and condabin.
      - Run the deploy. Every other entry stays as it is.
    path-flattened:
      - PATH is stored as REG_SZ, so entries such as `%SystemRoot%` are not expanded.
      - Run the deploy.
    path-interrupted:
      - The power failed while an installer was changing PATH.
      - Run the deploy. It puts the earlier value back, and keeps what others have added since.
    wrong-toolkit-first:
      - Another toolkit's nvcc comes first on PATH.
      - Run the deploy. The other toolkit stays installed and on PATH.
    cuda-path:
      - "`CUDA_PATH` does not name the stack's toolkit."
      - Run the deploy.
    path-too-long:
      - With gpulab's entries, PATH would exceed Windows' 32,767 characters.
      - Remove dead entries from PATH.
    path-dead-entry:
      - PATH names a toolkit folder that is gone.
      - Take the entry out.
    path-lost-windows:
      - PATH no longer holds System32, as after a careless `setx`.
      - Add `%SystemRoot%\System32`. Values that gpulab replaced are in `%ProgramFiles%\gpulab\backup`.

  conda and students:
    conda-missing:
      - There is no conda at `conda_prefix`.
      - Run the deploy.
    conda-broken:
      - conda is half installed.
      - Run the deploy, which sets the folder aside, installs again and keeps the envs.
    condarc-differs:
      - A system-wide condarc does not hold the lab's channels and settings.
      - Run the deploy. It backs up the old file.
    dead-channel:
      - A user's own condarc lists a mirror channel that TUNA has dropped. One dead channel fails every solve.
      - Have its owner take the line out.
    foreign-openssl:
      - Another program has put OpenSSL in System32, which can give conda HTTP 000 errors.
      - Update or uninstall that program. Do not turn off `ssl_verify`.
    folder-not-ours:
      - A folder that gpulab would use as an administrator is a link, belongs to another account or holds other files.
      - Look at what is in it. Then rename it, give it to the Administrators group, or choose another `conda_prefix`.
    acl-unsafe:
      - Standard users can write to one of conda's folders, or cannot read it.
      - Run the deploy.
    env-writable:
      - Standard users can change a lab env, so its contents cannot be trusted.
      - Run the deploy, which rebuilds it.
    env-unreadable:
      - Standard users may not read and run a lab env.
      - Run the deploy.
    student-access:
      - An env's Start menu shortcut, Jupyter kernel or guard against profiles' packages is missing or out of date.
      - Run the deploy.
    torch-shadowed:
      - A lab env imports a torch from a profile or from `PYTHONPATH` in place of its own.
      - Run the deploy for a profile's torch. Take the folder out of a system `PYTHONPATH` yourself.
    user-site-torch:
      - A profile has a torch in its user site. It hides the torch of that user's own envs, and not of the lab's.
      - Have its owner run `pip uninstall torch` outside any env.

  The PC:
    in-use:
      - A restart, driver change or env rebuild is due, and someone is logged on or a program uses the GPU or the env.
      - Run again when the PC is free, or with `--data when_in_use=proceed`. List auto-logon accounts in `idle_accounts`.
    frozen:
      - The PC restores its disk at each boot, by its setting, a write filter or a restore program.
      - Thaw it, deploy with `--data frozen=false`, freeze it, then run doctor.
    work-undone:
      - What gpulab installed is gone again, as on a PC that restores its disk or after Windows was reinstalled.
      - Thaw it if it is frozen, then deploy with `--data frozen=false`.
    wrong-pc:
      - The PC at this address has none of the MAC addresses of its row, so it is left alone.
      - Correct the address or the MAC in the PC list.
    old-windows:
      - The PC runs a Windows before 10.
      - Install Windows 10 or 11.
    low-disk:
      - A drive on the PC has too little room for the planned steps, or has filled up.
      - Free some space, move `work_dir` and `conda_prefix` to another drive, or set `cuda_toolkit = "none"`.
    no-drive:
      - "`work_dir` or `conda_prefix` names a drive that the PC does not have."
      - Correct the setting.
    survey-incomplete:
      - A part of the survey failed. gpulab changes nothing that depends on it.
      - Restart the PC and run again. If it stays, repair what the message names.
    leftovers:
      - A run has left downloads or temporary files.
      - Run the deploy.
    file-locked:
      - A file stayed locked or forbidden through several tries, often by a virus scanner.
      - Close the program that uses it, or exclude the folder from scanning, and run again.
    script-failed:
      - A step failed on the PC. The message has Windows' own words.
      - Mend what it names, and run again.
    installer-failed:
      - An installer ran, and what it should have installed is not there.
      - Read the end of its log in reports/latest.html, then run again.
    installer-hung:
      - An installer or env build ran past `install_timeout` and was stopped.
      - Read its log and run again. Raise `install_timeout` if the PC is only slow.
    step-undone:
      - A setting or file was written, and reads as before.
      - Look for a policy or program that sets it back.
    job-stuck:
      - A job on the PC has outlived all its deadlines.
      - Restart the PC and run again.
    overtaken:
      - Another controller or program kept changing the PC.
      - Run again once nothing else works on this PC.
    job-lost:
      - An installer or env build ended early twice, as at a power cut or a crash of Windows.
      - Run again. If it happens again, look at the PC's event log.
    reboot-failed:
      - Windows refused the restart, or did not carry it out.
      - Restart the PC by hand and run again.
    no-return:
      - The PC did not answer within `reboot_timeout` of its restart.
      - Look at its screen. Raise `reboot_timeout` if it is only slow.
    stack-failed-elsewhere:
      - A stack that is new to the lab failed on the PC that tried it first, so this PC was skipped.
      - Get that PC ready, or run with `--data try_one_first=false`.
    interrupted:
      - The run was stopped before this PC was done.
      - Run again. It attaches to any installer that is still running.
    restarting:
      - The run was stopped while this PC was restarting.
      - Run again. The run waits for the PC, until `reboot_timeout` after that restart.

  Removing:
    removed:
      - deploys/remove.py has taken out what `remove` names.
      - Run the deploy to set the PC up again, or doctor to check the other envs.
    nothing-to-remove:
      - The PC has none of what `remove` names.
      - Check the names, if you expected something there.
    left-in-place:
      - Something was not removed, because it is not gpulab's alone.
      - Remove it by hand if nobody needs it.
    env-not-ours:
      - "`remove` names an env that gpulab did not build."
      - If nobody needs it, run `conda env remove` on the PC.
    bad-record:
      - One of gpulab's records on the PC cannot be read, so it cannot tell what is its own.
      - Delete that file; what it names then stays on the PC.
    removal-failed:
      - An uninstaller or a deletion ran, and the thing is still there.
      - Read the log that the hint names, remove it in Windows' Settings, and run again.

  Your own PC:
    no-torch:
      - Doctor found no env with torch.
      - Run `gpulab setup`, or activate your env and run doctor again.
    env-is-yours:
      - The env needs a rebuild, which could drop things that you put there.
      - Add `--env NEW_NAME` for another env beside it, or `--replace` to rebuild it and keep the old folder.

  Reaching a PC:
    switched-off:
      - Nothing answers at the PC's address. It is off, or its firewall does not admit the controller.
      - Switch it on and check its address. If it is on, run the script from `gpulab enroll` on it.
    port-closed:
      - The PC is on, and WinRM does not listen on that port.
      - Run the script from `gpulab enroll` on it, or check `winrm_port` and `winrm_https`.
    unknown-name:
      - The PC's name does not resolve.
      - Check the spelling, or give its address in the PC list.
    wake-failed:
      - The controller could not send Wake-on-LAN.
      - Check the PC's MAC and `wake_address`.
    no-password:
      - gpulab has no password for the account, or cannot read the password file.
      - Give it in one of the ways in [connecting.md](../guide/connecting.md).
    login-rejected:
      - The password is wrong, the account is locked or disabled, or remote UAC strips a local administrator's rights.
      - Check the password and `winrm_user`, then try one PC with `--limit`. `gpulab enroll` mends remote UAC.
    not-admin:
      - The account is logged on without administrator rights, or Windows' prompt for them was declined.
      - Use an account of the Administrators group. A local one also needs the script from `gpulab enroll`.
    certificate:
      - The PC's HTTPS certificate is not the expected one, or the settings for it cannot be used.
      - Check `winrm_certificate`, `winrm_ca_file` and `winrm_https`.
    connection-lost:
      - The link broke and did not come back in time. A running installer carries on.
      - Check the network and run again.
    timeout:
      - The PC did not finish a command in the time allowed.
      - See whether it is busy or stuck. For a slow one, raise `check_timeout` or `install_timeout`.
    bad-reply:
      - What answered is not WinRM, or PowerShell on the PC gave no usable result.
      - Check the port, and that no policy or virus scanner restricts Windows PowerShell.
    too-much-output:
      - The PC sent more in answer to one command than gpulab accepts.
      - Restart the PC and run again. Send your own command's output to a file.
    upload-failed:
      - A file could not be read on the controller or written on the PC.
      - Check the path, the rights and the free space that the message names.
    winrm-addresses:
      - The PC's firewall rule admits other addresses than `winrm_allow_from`.
      - Run the deploy.
    not-enrolled:
      - "`winrm_allow_from` is set, and the PC has no firewall rule from `gpulab enroll` to apply it to."
      - Run the enrolment script on it.
    not-windows:
      - A command for this computer was run on one that is not Windows.
      - Run it on the PC itself, or list the PC in a lab folder.
    no-powershell:
      - Windows PowerShell does not start on this computer.
      - See whether a policy or a virus scanner blocks it.

  Locking and downloading:
    lock-failed:
      - The env's packages cannot be solved for Windows, or no source for them answers.
      - Loosen the package that the message names, or set other `mirrors` or a `proxy`.
    bad-lock:
      - gpulab.lock cannot be read.
      - Restore it from a backup, or move it away to lock afresh.
    terms-not-accepted:
      - A channel is Anaconda's own, and its terms have not been accepted.
      - Read them and set `accept_anaconda_terms = True`, or use `conda-forge`.
    unknown-mirror:
      - "`mirrors` holds a word that gpulab does not know, or a URL without its kind."
      - See [offline-labs.md](../guide/offline-labs.md) for the words and the kinds.
    download-failed:
      - No site gave the controller the file. The message has each site's fault.
      - Run again to resume, set other `mirrors` or a `proxy`, or put the file in `local_files`.
    wrong-hash:
      - A file's SHA-256 is not the locked one, so it was not used.
      - Run again or try other `mirrors`. If the maker has reissued it, put the new hash in the lab's
        [catalog](catalog.md).
    bad-signature:
      - An installer has no known hash and no valid signature of its maker, so it was not run.
      - Try another mirror, or give the SHA-256 of a copy that you trust in the lab's [catalog](catalog.md).
    disk-full:
      - The controller's disk has no room for a download.
      - Free some space, perhaps with `gpulab fetch --prune`, and run again.
    depot-unwritable:
      - The controller cannot write in the lab folder or its depot.
      - Check your rights there.
    depot-stopped:
      - The process that locks, downloads and serves files has ended.
      - Run the command again. Finished downloads are kept.
    port-in-use:
      - The depot's port is taken, perhaps by another gpulab run.
      - Set `depot_port` to another port, or to 0.
    cannot-serve:
      - The depot cannot listen on the address that faces the PCs.
      - Check that the controller is still on their network.
    depot-unreachable:
      - The PC cannot reach the depot, usually because of the controller's firewall.
      - Run the firewall command in the hint, or set `transfer` to `"mirrors"` or `"winrm"`.
    pc-download-failed:
      - The PC could not fetch a file from the depot or a mirror.
      - Check the PC's network. With `depot_url`, copy the depot folder to that server again.

  Settings and files on the controller:
    bad-input:
      - A command's arguments, or a file that it reads, cannot be used.
      - Follow the hint.
    bad-setting:
      - A setting is misspelt or has a value that it cannot take.
      - Correct it where the message says. [settings.md](settings.md) lists them all.
    bad-pc-list:
      - The PC list cannot be read, or has a mistake.
      - Correct the row and column that the message names. `gpulab hosts` shows what was understood.
    empty-pc-list:
      - The lab lists no PCs.
      - Add a row for each to inventories/lab.csv.
    bad-catalog:
      - A file in the lab's catalog folder has a mistake.
      - Correct the row that the message names; see [catalog.md](catalog.md).
    no-stack:
      - No stack fits the cards, the driver and the pins together.
      - Change the setting that the hint names. `gpulab stack` tries a choice without a PC.
    unknown-card:
      - The card is not in gpulab's table, and no driver tells its compute capability.
      - Upgrade gpulab, or set `compute_capability`.
    ambiguous-card:
      - The name covers chips of different compute capability.
      - Give the PCI id, such as `10de:1c81`.
    newer-format:
      - A newer gpulab wrote the lock, the report, a catalog file or the PC's records.
      - Upgrade gpulab on the controller.
    report-unavailable:
      - The reports folder cannot be written, or another run holds it.
      - Check your rights and the free space there, or let the other run end.
    internal-error:
      - gpulab has a bug.
      - Run again with `--debug`, and report the output.
