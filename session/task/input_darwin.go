package task

// ioctlUnread is FIONREAD in <sys/filio.h>.
const ioctlUnread = 0x4004667f
